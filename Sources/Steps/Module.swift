// The module Steps.
