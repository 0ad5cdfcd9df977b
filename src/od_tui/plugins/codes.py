"""The stable code of each kind of finding. The manual explains them."""

ERROR_CODES = frozenset(
    {
        "not-a-plugin",
        "unreadable-file",
        "over-limit",
        "invalid-json",
        "invalid-front-matter",
        "empty-skill",
        "missing-field",
        "invalid-name",
        "invalid-stage",
        "duplicate-stage",
        "repeat-without-until",
        "invalid-until",
    }
)

WARNING_CODES = frozenset(
    {
        "unknown-key",
        "duplicate-key",
        "wrong-type",
        "unknown-value",
        "incomplete-entry",
        "duplicate-entry",
        "ignored-front-matter",
        "ignored-hooks",
        "duplicate-input",
        "unknown-input-type",
        "select-without-options",
        "invalid-range",
        "invalid-default",
        "default-not-in-options",
        "placeholder-without-input",
        "until-without-repeat",
        "unknown-signal",
        "loop-cannot-pass",
        "above-ceiling",
        "unknown-atom",
        "unknown-trigger",
        "unknown-capability",
        "missing-file",
        "path-outside-plugin",
        "asset-not-copied",
        "missing-reference",
        "newer-engine",
        "shadowed-id",
        "portable-json",
        "portable-yaml",
        "portable-encoding",
        "portable-schema",
        "portable-until",
        "portable-front-matter",
        "portable-skill-not-listed",
    }
)
