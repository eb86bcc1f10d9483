"""A small retrieval pipeline in two versions. It answers with the best passage."""

import re

PASSAGES = {
    "returns": "Unused goods can be returned within 30 days of delivery.",
    "return-label": "Print a prepaid return label from the order page.",
    "refunds": "Refunds reach your card within five working days.",
    "shipping": "Standard shipping takes three to five days, and is free above 50 euros.",
    "express": "Express orders placed before noon arrive the next day.",
    "abroad": "We ship to every country in Europe, and customs fees are yours to pay.",
    "warranty": "Electrical goods have a warranty of two years.",
    "repairs": "Broken goods under warranty are repaired or replaced at no charge.",
    "payments": "We accept cards, bank transfers and gift vouchers.",
    "invoices": "Invoices can be downloaded from the order page.",
    "password": "Reset a forgotten password with the link on the sign-in page.",
    "cancelling": "An order can be cancelled until it is packed.",
}


def whole_words(question):
    return _answer(question, lambda text: set(re.findall(r"\w+", text.lower())))


def word_stems(question):
    return _answer(question, lambda text: {w[:4] for w in re.findall(r"\w{4,}", text.lower())})


def _answer(question, terms):
    asked = terms(question)
    best = sorted(PASSAGES, key=lambda name: -len(asked & terms(PASSAGES[name])))[:3]
    retrieved = [{"id": name, "text": PASSAGES[name]} for name in best]
    return {"output": retrieved[0]["text"], "retrieved": retrieved}
