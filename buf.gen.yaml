# In a fresh clone, run `make generate` once, which installs the plugin's Python in .tools/codegen.
# After that, `buf generate` writes the same generated/ as `make generate` does.
# For a schema of your own, start from examples/extension/buf.gen.yaml.
version: v2
inputs:
  - directory: proto
plugins:
  - local: [.tools/codegen/bin/python, codegen/generate.py, --plugin]
    out: generated
    strategy: all
