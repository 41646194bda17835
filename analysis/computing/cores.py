"""How many processor cores this process may use."""

import os

# A cluster's scheduler may grant a job some of a node's cores without enforcing that. It names their number in one
# of these variables.
SCHEDULER_VARIABLES = (
    "SLURM_CPUS_PER_TASK",
    "SLURM_CPUS_ON_NODE",
    "NCPUS",  # PBS Professional and OpenPBS
    "PBS_NUM_PPN",  # Torque
    "NSLOTS",  # Grid Engine
    "LSB_DJOB_NUMPROC",  # LSF
)


def usable_cores() -> int:
    """The machine's cores, or fewer under an affinity mask, a container's quota or a scheduler's allocation."""
    import joblib  # Only work that is shared between cores should pay for this import.

    limits = [joblib.cpu_count()]
    for variable in SCHEDULER_VARIABLES:
        allocation = os.environ.get(variable, "")
        if allocation.isdecimal() and int(allocation) > 0:
            limits.append(int(allocation))
    return min(limits)
