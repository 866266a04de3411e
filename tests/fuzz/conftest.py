from hypothesis import HealthCheck, settings

# For `make fuzz`: other cases on every run, and a failure is kept in .hypothesis and tried first the next time.
settings.register_profile("long", max_examples=2000, deadline=None, suppress_health_check=list(HealthCheck))
