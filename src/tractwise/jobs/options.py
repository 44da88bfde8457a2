"""The keywords that every command takes."""

from collections.abc import Callable
from dataclasses import fields
from functools import wraps
from typing import Any, TypeVar

from tractwise.formats.options import Options, reading

Result = TypeVar("Result")


def command(job: Callable[..., Result]) -> Callable[..., Result]:
    """Give a job the keywords of `read_corpus`, which then hold for every corpus that it reads."""

    @wraps(job)
    def run(*arguments: Any, **keywords: Any) -> Result:
        given = {option.name: keywords.pop(option.name) for option in fields(Options) if option.name in keywords}
        if not given:
            return job(*arguments, **keywords)
        with reading(**given):
            return job(*arguments, **keywords)

    return run
