from contextlib import nullcontext

shortcuts_off = shortcuts_only = nullcontext
