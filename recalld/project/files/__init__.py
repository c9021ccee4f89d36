"""The files of a project and their mirror: confined, crash-safe, and watched for what others do to them."""
