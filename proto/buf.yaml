version: v2
lint:
  use:
    - STANDARD
  # Calls return the resource itself, as in Google's API guidelines.
  except:
    - RPC_REQUEST_RESPONSE_UNIQUE
    - RPC_RESPONSE_STANDARD_NAME
