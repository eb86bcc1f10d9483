"""The messages inside what a framework or a vendor wraps them in."""

from llmeval_tui.core.model.strict import Json

_LANGCHAIN_ROLES = ("human", "ai", "system", "tool", "function")


def plain_message(item: Json) -> Json:
    """A message of LangChain's, in any of its serialised forms, with its role and fields on top."""
    if isinstance(item, dict) and "role" in item and "additional_kwargs" not in item:
        return item
    match item:
        case [str(role), str(content)]:
            return {"role": role, "content": content}
        case {"lc": _, "id": [*_, str(kind)], "kwargs": dict(fields)}:
            item = {**fields, "type": kind}
        case {"type": str(kind), "data": {"content": _} as fields}:
            item = {**fields, "type": kind}
        case {"type": str(kind), "content": _}:
            pass
        case _:
            kind = ""
    role = kind.removesuffix("Chunk").removesuffix("Message").lower()
    if role in _LANGCHAIN_ROLES:
        item = {"role": role, **{key: value for key, value in item.items() if key != "type"}}
    match item:
        case {"role": _, "additional_kwargs": dict(more)}:
            return {**more, **item, **{key: more[key] for key in more if not item.get(key)}}
    return item


def request_messages(body: Json) -> Json:
    """The messages in a whole request, or in the state that an agent starts from."""
    match body:
        case {"messages": [[dict(), *_] as batch]}:
            return batch
        case {"messages": list(items)} | {"contents": list(items)} | {"input": list(items)}:
            return items
        case {"input": str(text), "model": _}:
            return [{"role": "user", "content": text}]
        case {"new_message": dict(message)}:
            return [message]
    return body if isinstance(body, list) else None


def response_messages(body: Json) -> Json:
    """The messages in a whole response, or in the state that an agent ends with."""
    match body:
        case (
            {"choices": [{"message": message}, *_]}
            | {"candidates": [{"content": message}, *_]}
            | {"generations": [[{"message": dict(message)}, *_], *_]}
            | {"generations": [{"message": dict(message)}, *_]}
            | {"output": {"message": {"role": _} as message}}
            | {"message": {"role": _} as message}
            | {"content": {"role": _} as message}
        ):
            return [message]
        case {"generations": [[{"text": text}, *_], *_]} | {"choices": [{"text": text}, *_]}:
            return [{"role": "assistant", "content": text}]
        case {"object": "response", "output": items} | {"messages": items}:
            return items
        case dict() if "role" in plain_message(body):
            return [body]
    return body if isinstance(body, list) else None
