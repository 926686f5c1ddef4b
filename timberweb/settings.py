"""Django's settings. Importing them changes nothing on disk; `installation.prepare` does that."""

import sys
from datetime import timedelta
from pathlib import Path

import environ
from tzlocal import get_localzone_name

from . import __version__
from .data_folder import DATA_DIR
from .servers import *  # noqa: F403
from .tls import *  # noqa: F403
from .tls import PUBLIC_HOSTS

env = environ.Env()

_PACKAGE = Path(__file__).resolve().parent
_ASSETS = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent  # a wheel, or a checkout

VERSION = __version__
DEBUG = False
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *PUBLIC_HOSTS, *env.list("TIMBERWEB_HOSTS", default=[])]

INSTALLED_APPS = [
    "timberweb",
    "training",
    "inspection",
    "timberweb.operations",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "axes",
    "drf_spectacular_sidecar",
]
MIDDLEWARE = [
    "timberweb.middleware.content_security_policy",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "timberweb.middleware.RoleRequired",
    "timberweb.middleware.ExpectedTrouble",
    "timberweb.operations.audit_log.changes.noting_the_request",
    "django.contrib.messages.middleware.MessageMiddleware",
    "timberweb.submissions.SaveOnce",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "timberweb.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "training.views.demo.has_demo",
                "inspection.views.jobs.absences",
                "timberweb.operations.views.storage.disk_warning",
                "timberweb.operations.views.restore_pause.banner",
                "timberweb.operations.navigation.menu",
            ]
        },
    }
]

DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

WORK_DIR = DATA_DIR / "work"  # snapshots, checkpoints and local copies of models
WEIGHTS_DIR = DATA_DIR / "weights"  # ImageNet weights that were downloaded, or put there
DISK_RESERVE_MB = env.int("TIMBERWEB_RESERVE_MB", default=None)
STATIC_URL = "/static/"
STATICFILES_DIRS = [_ASSETS / "static"]
WHITENOISE_USE_FINDERS = True

AUTH_USER_MODEL = "inspection.User"
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "sign-in"
LOGIN_REDIRECT_URL = "home"
SESSION_COOKIE_NAME, CSRF_COOKIE_NAME = "timberweb_session", "timberweb_csrf"
CSRF_FAILURE_VIEW = "timberweb.operations.views.errors.expired_form"
AXES_FAILURE_LIMIT = 10
AXES_COOLOFF_TIME = timedelta(minutes=10)
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_LOCKOUT_TEMPLATE = "accounts/locked.html"
AXES_RESET_ON_SUCCESS = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_CLIENT_IP_CALLABLE = "timberweb.operations.audit_log.changes.client_address"
AXES_SENSITIVE_PARAMETERS = ["username"]  # a password may have been typed there

DATA_UPLOAD_MAX_MEMORY_SIZE = 50_000_000  # the names of the largest upload
FILE_UPLOAD_MAX_MEMORY_SIZE = 8_000_000  # so that a usual board gets an answer even if no temporary file can be written
DATA_UPLOAD_MAX_NUMBER_FIELDS = 6000  # every finding of the fullest board, in the gallery

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["inspection.api.access.BearerToken"],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_THROTTLE_CLASSES": ["inspection.api.access.PerToken"],
    "DEFAULT_PAGINATION_CLASS": "inspection.api.paging.Pages",
    "DEFAULT_FILTER_BACKENDS": ["django_filters.rest_framework.DjangoFilterBackend"],
    "DEFAULT_RENDERER_CLASSES": ["inspection.api.rendering.QuickJSONRenderer"],
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "inspection.api.views.in_json",
    "URL_FORMAT_OVERRIDE": None,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Timberweb",
    "DESCRIPTION": "Make a token on your account's page, and send it as `Authorization: Bearer TOKEN`.",
    "VERSION": "1",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "COMPONENT_SPLIT_REQUEST": True,
    "SERVE_INCLUDE_SCHEMA": False,
    "SERVE_AUTHENTICATION": [],
}

TIME_ZONE = env.str("TIMBERWEB_TIME_ZONE", default="") or get_localzone_name() or "UTC"
USE_I18N = False

START_COMMAND = "timberweb.processes.children.start_command"  # how a job runs a command in a process of its own

_PROCESS = sys.argv[sys.argv.index("--only") + 1] if sys.argv[:-1].count("--only") == 1 else "main"
_LOG_LEVEL = env.str("TIMBERWEB_LOG_LEVEL", default="").upper() or ("INFO" if sys.argv[1:2] == ["start"] else "WARNING")
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "plain": {
            "()": "timberweb.operations.logs.LineFormatter",
            "fmt": "{asctime} {levelname} {role}[{process}] {name}: {message}",
            "style": "{",
            "defaults": {"role": _PROCESS},
        }
    },
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        **{name: {"level": _LOG_LEVEL} for name in ("timberweb", "training", "inspection")},
        **{name: {"level": "ERROR"} for name in ("django.request", "waitress.queue")},
    },
}
