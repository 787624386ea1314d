"""A retriever and a reader for LlamaIndex."""

import asyncio
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sitewell.integrations.knowledge import Knowledge, Passage

try:
    from llama_index.core.readers.base import BaseReader
    from llama_index.core.retrievers import BaseRetriever
    from llama_index.core.schema import Document, NodeWithScore, QueryBundle, TextNode
except ModuleNotFoundError as error:
    raise ImportError("this needs LlamaIndex: install Sitewell with its extra, as sitewell[llamaindex]") from error


class SitewellRetriever(BaseRetriever):
    """Searches a crawled `folder`, or a server's `knowledge_base`."""

    def __init__(
        self,
        folder: str | Path | None = None,
        *,
        knowledge_base: str | None = None,
        url: str | None = None,
        api_key: str | None = None,
        similarity_top_k: int = 4,
        mode: str = "hybrid",
        url_prefix: str = "",
        **of_the_base: Any,
    ) -> None:
        super().__init__(**of_the_base)
        self._knowledge = Knowledge(folder, knowledge_base, url, api_key)
        self.similarity_top_k, self.mode, self.url_prefix = similarity_top_k, mode, url_prefix

    def _retrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        nodes = []
        for passage in self._knowledge.search(
            query_bundle.query_str, self.similarity_top_k, self.mode, self.url_prefix
        ):
            score = passage.metadata.pop("score")
            nodes.append(NodeWithScore(node=TextNode(**_fields(passage)), score=score))
        return nodes

    async def _aretrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        return await asyncio.to_thread(self._retrieve, query_bundle)


class SitewellReader(BaseReader):
    """Loads the chunks of a crawled `folder` or of a server's `knowledge_base`, or with `whole_pages` its pages."""

    def __init__(
        self,
        folder: str | Path | None = None,
        *,
        knowledge_base: str | None = None,
        url: str | None = None,
        api_key: str | None = None,
        whole_pages: bool = False,
    ) -> None:
        self._knowledge, self._whole_pages = Knowledge(folder, knowledge_base, url, api_key), whole_pages

    def lazy_load_data(self) -> Iterator[Document]:
        return (Document(**_fields(each)) for each in self._knowledge.load(whole_pages=self._whole_pages))


def _fields(passage: Passage) -> dict[str, Any]:
    # LlamaIndex's vector stores overwrite `document_id` with an id of their own.
    metadata = {"page_id" if name == "document_id" else name: value for name, value in passage.metadata.items()}
    return {
        "id_": passage.id,
        "text": passage.text,
        "metadata": metadata,
        "excluded_embed_metadata_keys": [name for name in metadata if name not in ("title", "heading")],
        "excluded_llm_metadata_keys": [name for name in metadata if name not in ("title", "heading", "url")],
    }
