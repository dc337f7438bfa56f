import os

from django.core.wsgi import get_wsgi_application

from config.logs import log_stray_output

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
application = get_wsgi_application()
log_stray_output()
