from tests.redis_server import redis_folder, redis_url, store, url  # noqa: F401
