"""Asks a question through LlamaIndex, and then fills one of its vector stores, with nothing deleted left behind.

python with_llamaindex.py folder PATH QUESTION
python with_llamaindex.py knowledge_base SLUG QUESTION, with SITEWELL_URL and SITEWELL_API_KEY set.
"""

import sys

from llama_index.core import MockEmbedding
from llama_index.core.ingestion import DocstoreStrategy, IngestionPipeline
from llama_index.core.node_parser import TokenTextSplitter
from llama_index.core.storage.docstore import SimpleDocumentStore
from llama_index.core.vector_stores import SimpleVectorStore

from sitewell.integrations.llamaindex import SitewellReader, SitewellRetriever

place, question = {sys.argv[1]: sys.argv[2]}, sys.argv[3]

for hit in SitewellRetriever(**place, similarity_top_k=3).retrieve(question):
    print(hit.metadata["url"])

# Put your own model and stores here. Each later run writes what changed and removes what has left.
# Keep a splitter, although chunks are short: a store can delete only nodes that a splitter has tied to their document.
pipeline = IngestionPipeline(
    transformations=[TokenTextSplitter(tokenizer=str.split), MockEmbedding(embed_dim=8)],
    docstore=SimpleDocumentStore(),
    vector_store=SimpleVectorStore(),
    docstore_strategy=DocstoreStrategy.UPSERTS_AND_DELETE,
)
print(len(pipeline.run(documents=SitewellReader(**place).load_data())), "chunks")
