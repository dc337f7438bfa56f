version: 1
identity: [url]
rules:
- {rule: uniqueness, field: url}
- {rule: fill_rate, field: price, threshold: 95}
- {rule: required, field: title}
- {rule: type, field: url, type: url}
- {rule: custom, field: title, pattern: Product \d+, max_length: 40}
- {rule: stability, field: price, max_change: 50%}
- {rule: min_records, threshold: 50}
- {rule: records_per_input, field: url}
- {rule: size_change, threshold: 10}
- {rule: completeness, max_empty: 50}
