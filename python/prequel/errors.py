"""The error that every refusal and failure becomes."""


class PrequelError(Exception):
    """Has Prequel's own message.

    `status` is a server's HTTP status. `code` names a cause that a program may act on, such as "revises_past".
    """

    def __init__(self, message: str, status: int | None = None, code: str | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.code = code
