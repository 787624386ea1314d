"""Asks a question through LangChain, and then fills one of its vector stores, with nothing deleted left behind.

python with_langchain.py folder PATH QUESTION
python with_langchain.py knowledge_base SLUG QUESTION, with SITEWELL_URL and SITEWELL_API_KEY set.
"""

import sys

from langchain_core.embeddings import DeterministicFakeEmbedding
from langchain_core.indexing import InMemoryRecordManager, index
from langchain_core.vectorstores import InMemoryVectorStore

from sitewell.integrations.langchain import SitewellLoader, SitewellRetriever

place, question = {sys.argv[1]: sys.argv[2]}, sys.argv[3]

for document in SitewellRetriever(**place, k=3).invoke(question):
    print(document.metadata["source"])

# Put your own model, store and record manager here. Each later call writes what changed and removes what has left.
store, records = InMemoryVectorStore(DeterministicFakeEmbedding(size=8)), InMemoryRecordManager("sitewell")
counts = index(SitewellLoader(**place), records, store, cleanup="full", key_encoder="sha256")
print(counts["num_added"], "chunks")
