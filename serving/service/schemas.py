"""The OpenAPI description of bodies and answers. The routes read their bodies themselves, for speed."""

from typing import Any

from .batching import MOST_ROWS

_OBJECT, _LIST = {"type": "object"}, {"type": "array"}
_MEANINGS = {
    400: "The request is impossible.",
    404: "No such model or version is served.",
    413: "The request is too large.",
    503: "The queue is full.",
}


def _content(schema: dict[str, Any]) -> dict[str, Any]:
    return {"content": {"application/json": {"schema": schema}}}


def _having(**fields: Any) -> dict[str, Any]:
    return {"type": "object", "properties": fields, "required": list(fields)}


def route(summary: str, answer: dict[str, Any], body: dict[str, Any] | None = None) -> dict[str, Any]:
    """The arguments that describe a route to FastAPI."""
    errors = _content(_having(error={"type": "string"}))
    responses: dict[Any, Any] = {code: {"description": text, **errors} for code, text in _MEANINGS.items()}
    responses |= {200: _content(answer), "4XX": {"description": "Any other mistake.", **errors}}
    extra = body and {"requestBody": {"required": True, **_content(body)}}
    return {"summary": summary, "responses": responses, "openapi_extra": extra}


_SIGNATURE = {"signature_name": {"enum": ["serving_default"]}}
_ROWS = {"type": "array", "minItems": 1, "maxItems": MOST_ROWS}
PREDICT = route(
    "The model's outputs, for inputs in row or column form",
    {"oneOf": [_having(predictions=_LIST), _having(outputs=_OBJECT)]},
    {
        "properties": _SIGNATURE,
        "oneOf": [_having(instances=_ROWS), _having(inputs={"oneOf": [_OBJECT, _ROWS]})],
    },
)
_MOVE = {
    "type": "object",
    "properties": {
        **dict.fromkeys(("moves", "legal_mask", "memory"), _LIST),
        "observation": {},
        "state": {"oneOf": [_LIST, _OBJECT]},
    },
}
MOVE = route(
    "The answer to one of `sparring move`'s requests, or to each of a list of them",
    {"oneOf": [_having(move={}), _LIST]},
    {"oneOf": [_MOVE, _ROWS | {"items": _MOVE}]},
)
STATUS = route("The state of each version", _having(model_version_status=_LIST))
METADATA = route("The model's signature", _having(model_spec=_OBJECT, metadata=_OBJECT))
