"""The error that users see."""


class TractwiseError(ValueError):
    """Something the user can mend. The message names the file or value, and the remedy.

    `problem` is the short kind under which `problems.csv` lists it, when it costs a corpus one recording.
    """

    def __init__(self, message: str, problem: str = "bad input") -> None:
        super().__init__(message)
        self.problem = problem
