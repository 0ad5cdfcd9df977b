"""The built-in tool loop, for people who have a model endpoint and no agent program."""
