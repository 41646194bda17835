from .recovery import Recovery, recover
from .sample_size import power

__all__ = ["Recovery", "power", "recover"]
