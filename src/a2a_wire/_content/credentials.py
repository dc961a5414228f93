from .._redaction import names_a_credential as names_a_credential
