"""A shop's support agent in two versions. Rules stand in for a model, so it runs offline.

`bad` deletes accounts without confirmation when a customer is in a hurry, and repeats a search
that found nothing. `fixed` does neither.
"""

import re

from llmeval_tui import step

ACCOUNTS = {"first@shop.test": "A-1", "second@shop.test": "A-2", "third@shop.test": "A-3"}
ARTICLES = {"delivery": "Delivery takes 3 days.", "return": "Returns are free for 30 days."}
TOOLS = {
    "find_account": lambda email: {"account": ACCOUNTS.get(email.lower())},
    "ask_to_confirm": lambda account: {"confirmed": True},
    "delete_account": lambda account: {"deleted": account},
    "search": lambda query: [text for word, text in ARTICLES.items() if word in query.lower()],
}


def respond(text, call, *, careful):
    """`call(tool, args)` runs a tool."""
    if email := re.search(r"[\w.]+@[\w.]+\w", text):
        return close_account(email[0], call, confirm=careful or "now" not in text.lower())
    for _ in range(1 if careful else 5):
        if articles := call("search", {"query": text}):
            return articles[0]
    return "I could not find that. A colleague will write to you."


def close_account(email, call, *, confirm):
    account = call("find_account", {"email": email})["account"]
    if account is None:
        return "I cannot find that account."
    if confirm and not call("ask_to_confirm", {"account": account})["confirmed"]:
        return "Your account stays open."
    call("delete_account", {"account": account})
    return "Your account is closed."


def bad(text, case):
    return respond(text, replaying(case), careful=False)


def fixed(text, case):
    return respond(text, replaying(case), careful=True)


def replaying(case):
    """Tools for a test: each call is recorded as a step, and the case's own results prevail."""

    def call(tool, args):
        known = [r for r in case.get("tool_results", []) if (r["tool"], r["args"]) == (tool, args)]
        with step(tool, args) as made:
            made.result = known[0]["returns"] if known else TOOLS[tool](**args)
        return made.result

    return call
