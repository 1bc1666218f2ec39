# From the repository's root: docker build -f infra/deploy/Dockerfile -t funicular .
# The target `trainer` adds the model runtime, so that its containers download no packages.
FROM python:3.15-slim AS build
RUN pip install --no-cache-dir uv && uv venv /opt/funicular
ENV VIRTUAL_ENV=/opt/funicular UV_NO_CACHE=1 UV_COMPILE_BYTECODE=1
WORKDIR /source
# The dependencies are in a separate layer, so that a code change does not download them again.
COPY pyproject.toml .
RUN uv pip install --requirements pyproject.toml
COPY . .
RUN uv pip install --no-deps .

FROM python:3.15-slim AS build-runtime
RUN pip install --no-cache-dir uv && uv venv /opt/runtime
COPY infra/runtime/requirements/models.txt .
RUN uv pip install --no-cache --compile-bytecode --python /opt/runtime/bin/python --requirements models.txt

FROM python:3.15-slim AS base
RUN useradd --create-home --uid 1000 funicular && install -d -o funicular /data
COPY --from=build /opt/funicular /opt/funicular
ENV PATH=/opt/funicular/bin:$PATH FUNICULAR_HOME=/data/factory XDG_CACHE_HOME=/data/cache
WORKDIR /data
ENTRYPOINT ["funicular"]
CMD ["--help"]

FROM base AS trainer
# On a GPU, Triton compiles its kernels' launchers while a model trains.
RUN apt-get update && apt-get install -y --no-install-recommends gcc libc6-dev && rm -rf /var/lib/apt/lists/*
COPY --from=build-runtime /opt/runtime /opt/runtime
ENV FUNICULAR_RUNTIME=/opt/runtime
USER funicular

FROM base AS command
USER funicular
