"""A retriever and a document loader for LangChain."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, Field, SecretStr

from sitewell.integrations.knowledge import Knowledge, Passage

try:
    from langchain_core.callbacks import AsyncCallbackManagerForRetrieverRun, CallbackManagerForRetrieverRun
    from langchain_core.document_loaders import BaseLoader
    from langchain_core.documents import Document
    from langchain_core.retrievers import BaseRetriever
    from langchain_core.runnables.config import run_in_executor
except ModuleNotFoundError as error:
    raise ImportError("this needs LangChain: install Sitewell with its extra, as sitewell[langchain]") from error


class SitewellRetriever(BaseRetriever):
    """Searches a crawled `folder`, or a server's `knowledge_base`."""

    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True)

    folder: str | Path | None = None
    knowledge_base: str | None = None
    url: str | None = None
    api_key: SecretStr | None = Field(default=None, exclude=True)
    k: int = 4
    mode: str = "hybrid"
    url_prefix: str = ""

    def __init__(self, **fields: Any) -> None:
        super().__init__(**fields)
        self._knowledge()  # A wrong place is an error now, and not at the first question.

    def _knowledge(self) -> Knowledge:
        key = self.api_key.get_secret_value() if self.api_key else None
        return Knowledge(self.folder, self.knowledge_base, self.url, key)

    def _get_relevant_documents(
        self, query: str, *, run_manager: CallbackManagerForRetrieverRun, k: int | None = None
    ) -> list[Document]:
        return list(map(_document, self._knowledge().search(query, k or self.k, self.mode, self.url_prefix)))

    async def _aget_relevant_documents(
        self, query: str, *, run_manager: AsyncCallbackManagerForRetrieverRun, k: int | None = None
    ) -> list[Document]:
        return await run_in_executor(None, self._get_relevant_documents, query, run_manager=run_manager.get_sync(), k=k)


class SitewellLoader(BaseLoader):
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

    def lazy_load(self) -> Iterator[Document]:
        return map(_document, self._knowledge.load(whole_pages=self._whole_pages))


def _document(passage: Passage) -> Document:
    # LangChain's chains cite `source`.
    return Document(passage.text, id=passage.id, metadata=passage.metadata | {"source": passage.metadata["url"]})
