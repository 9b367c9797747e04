"""Failures in the shape that OpenAI's clients read, and request bodies checked against a schema."""

import logging
from typing import TypeVar

from fastapi.responses import JSONResponse
from pydantic import BaseModel, ValidationError

from heeflow.errors import HeeflowError, InputError

Schema = TypeVar("Schema", bound=BaseModel)

_log = logging.getLogger(__name__)
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}}
_TYPES = {401: "authentication_error", 429: "rate_limit_error", 500: "server_error"}


def refusal(status: int, message: str) -> JSONResponse:
    error = {"message": message, "type": _TYPES.get(status, "invalid_request_error"), "param": None, "code": None}
    return JSONResponse({"error": error}, status, _HEADERS.get(status))


def explain(error: Exception) -> tuple[int, str]:
    """The status and message for a failure. What an unforeseen one says goes to the log, not to the client."""
    if isinstance(error, HeeflowError):
        return 400 if isinstance(error, InputError) else 500, str(error)
    _log.error("a request failed", exc_info=error)
    return 500, "the search failed; the server's log says why"


def parse(schema: type[Schema], body: bytes) -> Schema:
    try:
        return schema.model_validate_json(body)
    except ValidationError as error:
        # Of the branches of a union, the one that got furthest is the one the client meant.
        fault = max(error.errors(include_input=False), key=lambda fault: len(fault["loc"]))
        place = ".".join(str(step) for step in fault["loc"] if "[" not in str(step))
        raise InputError(f"{place or 'the request body'}: {fault['msg']}") from None
