"""How large a spec may be. Each bound is far above real use, and keeps a stranger's spec cheap to refuse."""

MAX_BYTES = 2_000_000
MAX_VALUES = 100_000
MAX_DEPTH = 40
MAX_EXTENDS = 16
MAX_PARAM_CHAIN = 20
MAX_BLOCK_DEPTH = 20
MAX_LAYERS = 10_000
MAX_MISTAKES = 200
