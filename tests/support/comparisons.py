"""Stored runs in which chosen cases fail, for comparing."""

from tests.support.runs import Echo, cases, hosted, run, suite_of


def failing(*numbers):
    """A provider that is wrong on these cases only."""
    wrong = {f"question {number}" for number in numbers}
    return Echo(lambda text: "no idea at all" if text in wrong else f"an idea on {text}")


async def run_of(providers, listed=20, **options):
    """`listed` is the cases, or how many."""
    listed = cases(listed) if isinstance(listed, int) else listed
    suite = suite_of([hosted(name) for name in providers], listed)
    return await run(suite, providers=providers, **options)
