extends: default
rules:
    document-start:
        present: False
    truthy:
        allowed-values: ["True", "False"]
