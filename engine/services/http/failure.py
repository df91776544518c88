"""The failure of one attempt at a request, before it is retried or reported."""


class Failure(Exception):
    """Why one attempt at a request came to nothing, in words for the user."""

    def __init__(self, cause: str, passing: bool = False, harmless: bool = False, status: int | None = None) -> None:
        super().__init__(cause)
        self.status = status
        self.passing = passing
        """Another attempt may do better."""
        self.harmless = harmless
        """The server cannot have acted on the request."""


def status_in_words(status: int) -> str:
    """The server's own phrase is a stranger's text, and would go to the user's terminal."""
    from http.client import responses

    return f"the server answered {status} {responses.get(status, '')}".strip()
