from .recovery import recover
from .sample_size import power

__all__ = ["power", "recover"]
