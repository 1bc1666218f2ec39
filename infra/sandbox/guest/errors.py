"""Compiles source, and decides whether an exception is the program's failure or a limitation of the sandbox."""

import errno
import linecache
import re
import traceback
import types

from .preload import UNAVAILABLE_MODULES

MAX_ERROR_CHARS = 2000
MAX_FRAMES_SHOWN = 4
MAX_CAUSE_DEPTH = 10

# Errors that a correct program gets only in WebAssembly: 32-bit sizes, a small C stack, and no threads.
_PLATFORM_LIMITATION = re.compile(
    r"too large to convert to C|cannot fit 'int' into an index|result has too many items|for islice\(\) must be"
    r"|Stack overflow|can't start new thread|module '(os|signal|time|select)' has no attribute"
)
# Widely used packages that the sandbox lacks. Any other missing module is assumed not to exist.
_THIRD_PARTY_NAMES = """
    Bio Crypto PIL aiohttp anyio arrow astropy attr attrs bidict bitarray boltons boto3 bs4 cachetools chardet click
    colorama cryptography cv2 cvxpy cytoolz dask dateutil django docx emoji faker fastapi flask flint freezegun funcy
    fuzzywuzzy galois gensim geopandas geopy gmpy2 graphviz h5py httpx hypothesis igraph inflect jax jinja2 joblib
    jsonschema keras lark Levenshtein lightgbm lxml markdown matplotlib mock more_itertools natsort networkx nltk nose
    num2words numba numpy openpyxl orjson ortools pandas parameterized pendulum plotly polars portion primefac psutil
    pulp pyarrow pydantic pygame pyparsing pytz rapidfuzz redis regex requests rich roman sage scipy seaborn
    setuptools shapely six skimage sklearn sortedcollections sortedcontainers spacy sqlalchemy statsmodels symengine
    tabulate tensorflow textblob toml toolz torch tqdm transformers typing_extensions tzdata ujson unidecode urllib3
    word2number xarray xgboost xmltodict yaml z3
"""
_THIRD_PARTY_MODULES = frozenset(_THIRD_PARTY_NAMES.split())


def compile_source(source: str, filename: str) -> types.CodeType:
    """Compile `source`, and keep its lines for tracebacks."""
    linecache.cache[filename] = (len(source), None, source.splitlines(keepends=True), filename)
    return compile(source, filename, "exec")


def is_sandbox_limitation(error: BaseException | None) -> bool:
    """Return whether `error`, or an exception that led to it, is caused by something that the sandbox lacks."""
    for _ in range(MAX_CAUSE_DEPTH):
        if error is None:
            break
        if isinstance(error, ModuleNotFoundError):
            if error.name in UNAVAILABLE_MODULES or error.name in _THIRD_PARTY_MODULES:
                return True
        elif (isinstance(error, OSError) and error.errno in (errno.ENOTSUP, errno.ENOSYS)) or any(
            type(text) is str and _PLATFORM_LIMITATION.search(text[:MAX_ERROR_CHARS]) for text in error.args
        ):
            return True
        error = error.__cause__ or error.__context__
    return False


def format_error(error: BaseException) -> str:
    """Return the innermost frames of `error` that are in the program or the tests, and its message."""
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename.startswith("<")]
    lines = [*traceback.format_list(frames[-MAX_FRAMES_SHOWN:]), *traceback.format_exception_only(error)]
    return "".join(lines).strip()
