"""Reads [model, JSON] pairs, and prints each as the official SDK 0.3 understands it."""

import json
import sys

from a2a import types

read = [getattr(types, name).model_validate(tree) for name, tree in json.load(sys.stdin)]
json.dump([model.model_dump(mode="json", exclude_unset=True) for model in read], sys.stdout)
