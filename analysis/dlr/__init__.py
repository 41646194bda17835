"""The dynamic logistic regression (DLR) models of Menghi & Penny: configural, rule and mixed learners."""

from ruleshift.analysis.dlr.comparison import RunFit, fit_run
from ruleshift.analysis.dlr.evidence import Fit, Prior
from ruleshift.analysis.dlr.likelihood import loglik

__all__ = ["Fit", "Prior", "RunFit", "fit_run", "loglik"]
