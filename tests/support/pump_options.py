"""A pump's settings."""

OPTIONS = {"device": "serial", "baud": 9600, "on": [1], "off": [0], "ml_per_s": 1, "driver": "auto"}
OPTIONS |= {"longest_pulse_s": 10, "rest_s": 1}
