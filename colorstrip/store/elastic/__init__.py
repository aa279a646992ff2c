"""The store on Elasticsearch, for libraries that several machines share."""

from colorstrip.store.elastic.store import ElasticStore

__all__ = ["ElasticStore"]
