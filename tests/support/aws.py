"""moto on loopback, behind a hook for the S3 behaviour that it lacks."""

import io
import json
import logging
import threading
import urllib.request

import boto3
from moto.server import DomainDispatcherApplication, create_backend_app
from werkzeug.serving import make_server
from werkzeug.wrappers import Request, Response

from support.paths import FIXTURES

KEYS = {"AWS_ACCESS_KEY_ID": "testing", "AWS_SECRET_ACCESS_KEY": "testing"}


def s3_error(status, code, message="", headers=None):
    body = f"<Error><Code>{code}</Code><Message>{message}</Message></Error>"
    return Response(body, status, headers, content_type="application/xml")


class Aws:
    def __init__(self, host="127.0.0.1", port=0):
        logging.getLogger("werkzeug").setLevel(logging.CRITICAL)
        self.moto = DomainDispatcherApplication(create_backend_app)
        # S3's conditional writes are atomic, and moto's are not.
        self.lock = threading.Lock()
        self.intercept = None
        self.requests = []
        self.server = make_server(host, port, self.serve, threaded=True)
        self.url = f"http://{host}:{self.server.server_port}"
        self.env = KEYS | {"AWS_ENDPOINT_URL": self.url, "AWS_REGION": "us-east-1", "AWS_EC2_METADATA_DISABLED": "true"}
        threading.Thread(target=self.server.serve_forever, daemon=True).start()
        self.s3 = self.client("s3")

    def serve(self, environ, start_response):
        request = Request(environ)
        environ["wsgi.input"] = io.BytesIO(request.get_data())
        self.requests.append(request)
        response = self.intercept(request) if self.intercept else None
        if response is None:
            with self.lock:
                response = Response.from_app(self.moto, environ, buffered=True)
        return response(environ, start_response)

    def client(self, service, keys=KEYS):
        return boto3.client(
            service,
            endpoint_url=self.url,
            region_name="us-east-1",
            aws_access_key_id=keys["AWS_ACCESS_KEY_ID"],
            aws_secret_access_key=keys["AWS_SECRET_ACCESS_KEY"],
            aws_session_token=keys.get("AWS_SESSION_TOKEN"),
        )

    def control(self, action, body=b""):
        request = urllib.request.Request(f"{self.url}/moto-api/{action}", body, {"Content-Type": "text/plain"})
        urllib.request.urlopen(request).close()

    def reset(self):
        self.intercept = None
        self.control("reset-auth", b"inf")
        self.control("reset")
        self.requests.clear()

    def bucket(self, name, versioned=True):
        self.s3.create_bucket(Bucket=name)
        if versioned:
            self.s3.put_bucket_versioning(Bucket=name, VersioningConfiguration={"Status": "Enabled"})

    def upload_estate(self, name="estate"):
        """Stores each snapshot as a version, and returns TFWARDEN_STACKS."""
        places = json.loads((FIXTURES / name / "stacks.json").read_text())
        for stack, place in places.items():
            self.bucket(place["bucket"])
            for snapshot in sorted((FIXTURES / name / "states" / stack).iterdir()):
                self.s3.put_object(Bucket=place["bucket"], Key=place["key"], Body=snapshot.read_bytes())
        return ",".join(f"{stack}=s3://{place['bucket']}/{place['key']}" for stack, place in places.items())
