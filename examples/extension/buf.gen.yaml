version: v2
inputs:
  - directory: proto
plugins:
  - local: protoc-gen-a2a-wire
    out: gen
    opt: package=gen
    strategy: all
