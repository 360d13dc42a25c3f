"""Each task's entries for the tables of filters, features and degradations."""

from pixtune.core.names import deblur, demosaic, noise, tuning

TASKS = (deblur, demosaic, noise, tuning)
