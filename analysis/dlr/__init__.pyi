from .comparison import RunFit, fit_run
from .evidence import Fit
from .likelihood import loglik
from .models import WeatherModel
from .prior import Prior

__all__ = ["Fit", "Prior", "RunFit", "WeatherModel", "fit_run", "loglik"]
