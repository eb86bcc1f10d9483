# How many of an invoice's fields does each extractor get right, and which does it miss? Runs
# offline: the answers are recorded, and were written for this sample.
id: extraction
description: Partial credit for the fields of extracted JSON.
objective: score:fields
gate: {min_mean: {fields: 0.9}}
configurations:
  - {id: terse, spec: {provider: recorded, column: terse}}
  - {id: guided, spec: {provider: recorded, column: guided}}
defaults:
  instructions: Give the invoice's vendor, date (ISO 8601), total and currency as JSON.
  checks:
    - {id: fields, kind: json_fields, expected: "{{ invoice }}", ignore_case: true, tolerance: 0.01}
cases:
  - id: plain
    input: "Birch Supplies, 2025-03-04. Total due: USD 120.50"
    vars:
      invoice: {vendor: Birch Supplies, date: "2025-03-04", total: 120.5, currency: USD}
      terse: '{"vendor": "Birch Supplies", "date": "2025-03-04", "total": 120.50, "currency": "USD"}'
      guided: '{"vendor": "Birch Supplies", "date": "2025-03-04", "total": 120.5, "currency": "USD"}'
  - id: european
    input: "Rechnung von Lindwerk GmbH vom 02.05.2025, Betrag 1.250,00 €"
    vars:
      invoice: {vendor: Lindwerk GmbH, date: "2025-05-02", total: 1250, currency: EUR}
      terse: '{"vendor": "Lindwerk GmbH", "date": "2025-02-05", "total": 1.25, "currency": "EUR"}'
      guided: '{"vendor": "Lindwerk GmbH", "date": "2025-05-02", "total": 1250, "currency": "EUR"}'
  - id: capitals
    input: "HARBOUR PRINT - 9 JUNE 2025 - £48.00"
    vars:
      invoice: {vendor: Harbour Print, date: "2025-06-09", total: 48, currency: GBP}
      terse: '{"vendor": "HARBOUR PRINT", "date": "9 June 2025", "total": 48, "currency": "£"}'
      guided: '{"vendor": "HARBOUR PRINT", "date": "2025-06-09", "total": 48, "currency": "GBP"}'
  - id: with-tax
    input: "Kiln Coffee, 2025-07-15. Net $80.00, tax $6.40, total $86.40"
    vars:
      invoice: {vendor: Kiln Coffee, date: "2025-07-15", total: 86.4, currency: USD}
      terse: '{"vendor": "Kiln Coffee", "date": "2025-07-15", "total": 80, "currency": "USD"}'
      guided: '{"vendor": "Kiln Coffee", "date": "2025-07-15", "total": 86.4, "currency": "USD"}'
  - id: two-dates
    input: "Due 30 Sep 2025. Issued 1 Sep 2025 by Fern Logistics for CHF 310"
    vars:
      invoice: {vendor: Fern Logistics, date: "2025-09-01", total: 310, currency: CHF}
      terse: '{"vendor": "Fern Logistics", "date": "2025-09-30", "total": 310, "currency": "CHF"}'
      guided: '{"vendor": "Fern Logistics", "date": "2025-09-30", "total": 310, "currency": "CHF"}'
