# Lets `docker compose up` work from the top of the repository.
name: quarry
include:
  - deploy/compose.yaml
