"""The child process, which runs flows and answers for their items. It imports no Qt."""
