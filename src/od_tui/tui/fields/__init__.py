"""The editors of `core.fields.Field`, for plugin inputs and for questions."""
