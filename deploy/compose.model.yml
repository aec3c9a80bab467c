# A language model on this machine, with no key. From the repository's root:
#   docker compose -f docker-compose.yml -f deploy/compose.model.yml up
#
# Only Compose reads these:
#   LOCAL_MODEL   A GGUF repository on Hugging Face, and its quantization. The default calls tools, reads Chinese and
#                 English, and at 2.7 GB fits beside the stack in 8 GB.
#   HF_ENDPOINT   A mirror to download it from, since llama.cpp uses no proxy.

services:
  model:
    image: ghcr.io/ggml-org/llama.cpp:server-b9935
    command:
      - --jinja
      - --ctx-size
      - "32768"
      # On a CPU, thinking aloud would add minutes to each turn.
      - --reasoning
      - "off"
      # Megabytes of earlier prompts. The default is 8 GB, which is all that Docker Desktop often has.
      - --cache-ram
      - "1024"
      - --no-mmproj
    environment:
      # A GGUF repository and quantization. The default calls tools, reads Chinese, and fits beside the stack in 8 GB.
      LLAMA_ARG_HF_REPO: ${LOCAL_MODEL:-unsloth/Qwen3.5-4B-GGUF:Q4_K_M}
      LLAMA_ARG_HOST: 0.0.0.0
      LLAMA_CACHE: /models
      # A mirror of Hugging Face. Behind a proxy it is needed, since llama.cpp uses none.
      HF_ENDPOINT:
    volumes: [model:/models]
    healthcheck:
      test: [CMD, curl, --fail, --noproxy, "*", http://127.0.0.1:8080/health]
      interval: 5s
      # The first start downloads the model.
      start_period: 2h
    restart: unless-stopped

  orchestrator:
    depends_on:
      model: { condition: service_healthy }
    environment:
      TOOLBUS_MODEL: openai:${LOCAL_MODEL:-unsloth/Qwen3.5-4B-GGUF:Q4_K_M}
      OPENAI_BASE_URL: http://model:8080/v1
      OPENAI_API_KEY: ""
      # The server says nothing while it reads a prompt.
      TOOLBUS_MODEL_SILENCE_SECONDS: ${TOOLBUS_MODEL_SILENCE_SECONDS:-300}

volumes:
  model:
