# In a fresh clone, run `make generate` once before any buf command. Until then buf fails, because
# .tools/imports is missing. That also installs buf itself, as .tools/codegen/bin/buf.
version: v2
modules:
  - path: proto
  # `make generate` copies google/api here from googleapis-common-protos, so no registry is needed.
  - path: .tools/imports
lint:
  use:
    - STANDARD
    - COMMENTS
  except:
    # The protocol fixes the file's place and the names of its requests and responses.
    - PACKAGE_DIRECTORY_MATCH
    - RPC_REQUEST_RESPONSE_UNIQUE
    - RPC_REQUEST_STANDARD_NAME
    - RPC_RESPONSE_STANDARD_NAME
    - COMMENT_ONEOF
  ignore:
    - .tools/imports
breaking:
  use:
    # Stored JSON and binary must stay readable; language options may come and go.
    - WIRE_JSON
    - FIELD_NO_DELETE
    - MESSAGE_NO_DELETE
    - ENUM_NO_DELETE
    - RPC_NO_DELETE
    - SERVICE_NO_DELETE
  ignore:
    - .tools/imports
