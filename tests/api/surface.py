import inspect

from gpupool import Pool

METHODS = {name: method for name, method in inspect.getmembers(Pool, inspect.isfunction) if not name.startswith("_")}


def parameters(method):
    return list(inspect.signature(method).parameters.values())[1:]
