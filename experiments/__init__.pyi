from .checking import check
from .launch import run
from .simulation import simulate
from .study.folder import init_study, load_study
from .study.status import status
from .task import Task

__all__ = ["Task", "check", "init_study", "load_study", "run", "simulate", "status"]
