def test_a_playbook_keeps_the_bytecode_of_the_core(user):
    cache = user.home / "bytecode"
    keeping = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(cache)}
    user.play([{"gpupool.core.queue_info": {}}], hosts="localhost", env=keeping)
    assert list(cache.glob("**/gpupool/core/plugins/plugin_utils/memory/store.*.pyc"))
