"""Settings, read from the environment. With none set, the portal is private to this machine."""

import re
from pathlib import Path
from urllib.parse import urlsplit

import django_stubs_ext
import environ
from django.core.exceptions import ImproperlyConfigured

from config.secret import stored_secret
from config.service_urls import read_url

# Lets annotations such as ModelAdmin[Robot] be evaluated.
django_stubs_ext.monkeypatch()

env = environ.Env()
BASE_DIR = Path(__file__).resolve().parent.parent

SCRAPEQC_HOME = Path(env.str("SCRAPEQC_HOME", "") or "~/.scrapeqc").expanduser().resolve()
SCRAPEQC_HOME.mkdir(mode=0o700, parents=True, exist_ok=True)
SCRAPEQC_URL = (env.str("SCRAPEQC_URL", "") or "http://127.0.0.1:8000").rstrip("/")
SCRAPEQC_STORAGE_URL = env.str("SCRAPEQC_STORAGE_URL", "")
SCRAPEQC_MAX_RUN_BYTES = env.int("SCRAPEQC_MAX_RUN_MB", 20 * 1024) * 2**20
SCRAPEQC_MAX_RUN_FILES = 1000
SCRAPEQC_CALLS_PER_MINUTE = env.int("SCRAPEQC_CALLS_PER_MINUTE", 600_000)
SCRAPEQC_ORGANIZATION_STORAGE_MB = env.int("SCRAPEQC_ORGANIZATION_STORAGE_MB", 0)
SCRAPEQC_ORGANIZATION_CALLS_PER_MINUTE = env.int("SCRAPEQC_ORGANIZATION_CALLS_PER_MINUTE", 0)
SCRAPEQC_BAD_KEYS_PER_MINUTE = env.int("SCRAPEQC_BAD_KEYS_PER_MINUTE", 6_000)
SCRAPEQC_CHECK_MEMORY_MB = env.int("SCRAPEQC_CHECK_MEMORY_MB", 3072)
SCRAPEQC_CHECK_SECONDS = env.int("SCRAPEQC_CHECK_SECONDS", 3600)
SCRAPEQC_SMALL_RUN_BYTES = 16 * 2**20
SCRAPEQC_TRAINING_SECONDS = 240
SCRAPEQC_PREVIEW_SECONDS = 120
SCRAPEQC_WEBHOOKS_ALLOW_PRIVATE = env.bool("SCRAPEQC_WEBHOOKS_ALLOW_PRIVATE", False)
SCRAPEQC_READY_WAIT_SECONDS = env.int("SCRAPEQC_READY_WAIT_SECONDS", 900)
SCRAPEQC_METRICS_TOKEN = env.str("SCRAPEQC_METRICS_TOKEN", "")

# Security

DEBUG = env.bool("SCRAPEQC_DEBUG", False)
if SCRAPEQC_STORAGE_URL and not env.str("SCRAPEQC_SECRET_KEY", ""):
    raise ImproperlyConfigured(
        "With SCRAPEQC_STORAGE_URL, set SCRAPEQC_SECRET_KEY to the same value on every machine:"
        " each would otherwise make its own, and refuse the others' logins and tasks. A portal"
        f" that has run before has its key in {SCRAPEQC_HOME / 'secret_key'}."
    )
SECRET_KEY = env.str("SCRAPEQC_SECRET_KEY", "") or stored_secret(SCRAPEQC_HOME / "secret_key")
SECRET_KEY_FALLBACKS = env.str("SCRAPEQC_SECRET_KEY_FALLBACKS", "").split()

_url = urlsplit(SCRAPEQC_URL)
_host = _url.hostname or "localhost"
ALLOWED_HOSTS = [
    "localhost",
    "127.0.0.1",
    "[::1]",
    f"[{_host}]" if ":" in _host else _host,
    *env.list("SCRAPEQC_ALLOWED_HOSTS", default=[]),
]
CSRF_TRUSTED_ORIGINS = [f"{_url.scheme}://{_url.netloc}"]
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = _url.scheme == "https"
if _url.scheme == "https":
    # The portal speaks plain HTTP, so an https address means that a proxy stands in front.
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    ALLAUTH_TRUSTED_PROXY_COUNT = 1  # or all visitors would share one limit on logins
    SECURE_HSTS_SECONDS = 30 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = True
    # Joining the browsers' preload list binds a whole domain, which is for its owner to decide.
    SILENCED_SYSTEM_CHECKS = ["security.W021"]
    SECURE_SSL_REDIRECT = True
    SECURE_SSL_HOST = _url.netloc
    SECURE_REDIRECT_EXEMPT = [r"^(healthz|readyz|metrics)$"]  # probes do not pass the proxy

# Application

INSTALLED_APPS = [
    "apps.accounts",
    "apps.alerts",
    "apps.robots",
    "apps.runs",
    "apps.qc",
    "apps.approvals",
    "apps.entities",
    "apps.operations",
    "apps.pipeline",
    "apps.portal",
    "apps.api",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "anymail",
    "django_filters",
    "django_htmx",
    "django_q",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "rest_framework",
]
MIDDLEWARE = [
    "apps.operations.request_log.RequestLog",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "apps.runs.receiving.WatchBodies",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "apps.accounts.middleware.personal_time_zone",
    "apps.accounts.middleware.staff_see_all_organizations",
    "apps.portal.middleware.content_security_policy",
]
ROOT_URLCONF = "config.urls"
WSGI_APPLICATION = "config.wsgi.application"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [BASE_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    },
]
TIME_ZONE = "UTC"
USE_I18N = False

# Database

DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
if env.str("DATABASE_URL", ""):
    _database = read_url("DATABASE_URL", env.db_url, "postgres://user:password@host:5432/name")
else:
    _database = {"ENGINE": "django.db.backends.sqlite3", "NAME": SCRAPEQC_HOME / "scrapeqc.sqlite3"}
if _database["ENGINE"] == "django.db.backends.sqlite3":
    # A deferred transaction that starts to write fails at once if another writer got there first.
    _database["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        "init_command": "PRAGMA journal_mode=WAL",
    }
DATABASES = {"default": {"CONN_MAX_AGE": 60, "CONN_HEALTH_CHECKS": True, **_database}}
CACHES = {
    # In the database, so that every web process counts failed logins and used codes together.
    "default": {
        "BACKEND": "apps.accounts.login_cache.LoginCache",
        "LOCATION": "login_cache",
        "OPTIONS": {"MAX_ENTRIES": 10_000},
    },
    "process": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache"},
}

# Login

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "/"
ACCOUNT_ADAPTER = "apps.accounts.login.AccountAdapter"
ACCOUNT_LOGIN_METHODS = {"email"}
ACCOUNT_SIGNUP_FIELDS = ["email*", "password1*", "password2*"]
ACCOUNT_USER_MODEL_USERNAME_FIELD = None
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_EMAIL_UNKNOWN_ACCOUNTS = False
ACCOUNT_EMAIL_SUBJECT_PREFIX = "[ScrapeQC] "
ACCOUNT_FORMS = {"add_email": "apps.accounts.login.ClosedAddEmailForm"}
MFA_SUPPORTED_TYPES = ["totp", "recovery_codes"]
MFA_TOTP_ISSUER = "ScrapeQC"
MFA_TOTP_TOLERANCE = 1
# Nobody signs up or picks their own address, so none can be squatted on.
MFA_ALLOW_UNVERIFIED_EMAIL = True

# Files

MEDIA_ROOT = SCRAPEQC_HOME / "uploads"
STORAGES: dict[str, dict[str, object]] = {
    "default": {"BACKEND": "config.local_storage.Folder"},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
if SCRAPEQC_STORAGE_URL:
    _bucket = urlsplit(SCRAPEQC_STORAGE_URL)
    if _bucket.scheme != "s3" or not re.fullmatch(r"[\w.-]+", _bucket.netloc) or _bucket.query:
        raise ImproperlyConfigured("SCRAPEQC_STORAGE_URL must look like s3://BUCKET[/PREFIX].")
    STORAGES["default"] = {
        "BACKEND": "config.s3.Bucket",
        "OPTIONS": {
            "bucket_name": _bucket.netloc,
            "location": _bucket.path.strip("/"),
            "endpoint_url": env.str("SCRAPEQC_S3_ENDPOINT", "") or None,
        },
    }
FILE_UPLOAD_HANDLERS = [
    "django.core.files.uploadhandler.MemoryFileUploadHandler",
    "apps.runs.hashing.HashingUploadHandler",
]
FILE_UPLOAD_PERMISSIONS = 0o600
FILE_UPLOAD_DIRECTORY_PERMISSIONS = 0o700
# Beside the uploads: the system's temporary directory may be held in memory.
FILE_UPLOAD_TEMP_DIR = SCRAPEQC_HOME / "tmp"
FILE_UPLOAD_TEMP_DIR.mkdir(mode=0o700, exist_ok=True)
DATA_UPLOAD_MAX_NUMBER_FILES = SCRAPEQC_MAX_RUN_FILES
DATA_UPLOAD_MAX_MEMORY_SIZE = 10 * 2**20
STATIC_URL = "/static/"
STATICFILES_DIRS = [BASE_DIR / "static"]
WHITENOISE_USE_FINDERS = True

# Mail

DEFAULT_FROM_EMAIL = SERVER_EMAIL = env.str("DEFAULT_FROM_EMAIL", "ScrapeQC <scrapeqc@localhost>")
EMAIL_TIMEOUT = 20
ANYMAIL = {"REQUESTS_TIMEOUT": EMAIL_TIMEOUT} | {
    name.removeprefix("ANYMAIL_"): value
    for name, value in env.ENVIRON.items()
    if name.startswith("ANYMAIL_")
}
if _provider := env.str("EMAIL_PROVIDER", ""):
    EMAIL_BACKEND = f"anymail.backends.{_provider.lower()}.EmailBackend"
elif env.str("EMAIL_URL", ""):
    globals().update(read_url("EMAIL_URL", env.email_url, "smtp+tls://user:password@host:587"))
else:
    EMAIL_BACKEND = "apps.alerts.mail_folder.EmailBackend"
    EMAIL_FILE_PATH = SCRAPEQC_HOME / "mail"

# Background work. Q_CLUSTER_NAME chooses the cluster: "small" checks small runs, "scans" the
# others, "entities" resolves them, "webhooks" posts those, and "quick" does the rest.


def _cluster(*, workers: int, timeout: int) -> dict[str, int]:
    # A task that was fetched ahead runs twice unless retry is over three times the timeout.
    return {"workers": workers, "timeout": timeout, "retry": 4 * timeout, "queue_limit": 1}


_clusters = {
    "quick": _cluster(workers=2, timeout=SCRAPEQC_TRAINING_SECONDS + 60),
    "scans": _cluster(
        workers=env.int("SCRAPEQC_SCAN_WORKERS", 2), timeout=SCRAPEQC_CHECK_SECONDS + 600
    ),
    "small": _cluster(workers=2, timeout=SCRAPEQC_CHECK_SECONDS + 600),
    "webhooks": _cluster(workers=1, timeout=40),
    "entities": _cluster(workers=1, timeout=SCRAPEQC_CHECK_SECONDS + 600),
}
SCRAPEQC_QUEUES = tuple(_clusters)
Q_CLUSTER = {
    "name": "scrapeqc",
    "cluster_name": "quick",
    "orm": "default",
    "cache": "process",
    "poll": 0.05,
    # Attempts are counted on our own rows and repeated by the sweeper, never by the queue.
    "max_attempts": 1,
    "ack_failures": True,
    "catch_up": False,
    "save_limit": -1,
    "daemonize_workers": False,
    "log_level": "WARNING",
    **_clusters["quick"],
    "ALT_CLUSTERS": _clusters,
}

# REST. What all calls share is set on apps.api.protocol.views.ApiView.

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [],
    "DEFAULT_SCHEMA_CLASS": "apps.api.protocol.openapi.AutoSchema",
    # Scraped text may hold a lone surrogate, which only an escape can carry.
    "UNICODE_JSON": False,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "ScrapeQC",
    "DESCRIPTION": "Whatever the pages can do. Press Authorize and give an API key to try a call.",
    "VERSION": "1",
    "SCHEMA_PATH_PREFIX": "/api/v1/",
    "SERVE_INCLUDE_SCHEMA": False,
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": f"{STATIC_URL}portal/logo.svg",
    "SWAGGER_UI_SETTINGS": {"deepLinking": True, "validatorUrl": None},
    "COMPONENT_SPLIT_REQUEST": True,
    "ENUM_NAME_OVERRIDES": {"Status": "apps.runs.models.Status", "Mark": "apps.api.runs.MARKS"},
}

# Logs

SCRAPEQC_LOG_FORMAT = env.str("SCRAPEQC_LOG_FORMAT", "").lower() or "plain"
if SCRAPEQC_LOG_FORMAT not in ("plain", "json"):
    raise ImproperlyConfigured("SCRAPEQC_LOG_FORMAT must be plain or json.")
_usual_level = "INFO" if SCRAPEQC_LOG_FORMAT == "json" else "WARNING"
_level = env.str("SCRAPEQC_LOG_LEVEL", "").upper() or _usual_level
if _level not in ("INFO", "WARNING", "ERROR"):
    raise ImproperlyConfigured("SCRAPEQC_LOG_LEVEL must be INFO, WARNING or ERROR.")
# Below WARNING, libraries log every poll of the queue.
_library_level = "ERROR" if _level == "ERROR" else "WARNING"
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"},
        "json": {"()": "config.logs.JsonLines"},
    },
    "handlers": {
        "stderr": {"class": "config.redaction.RedactingHandler", "formatter": SCRAPEQC_LOG_FORMAT}
    },
    "root": {"handlers": ["stderr"], "level": _library_level},
    "filters": {"brief_refusals": {"()": "apps.portal.refusal_log.BriefRefusals"}},
    "loggers": {
        "apps": {"level": _level},
        "django": {"handlers": [], "level": _library_level},
        "gunicorn.error": {"handlers": [], "level": _library_level, "propagate": True},
        # Its warnings quote whole URLs, and a webhook's URL is a secret.
        "urllib3": {"level": "ERROR"},
        "django.request": {"filters": ["brief_refusals"]},
    },
}
