"""A Django site with its stock login form, sessions and CSRF check. Its arguments are a port and a password."""

import sys
from wsgiref.simple_server import make_server

from django.conf import settings
from django.core.wsgi import get_wsgi_application

LOGIN_PAGE = '<form method="post">{% csrf_token %}{{ form }}<input type="hidden" name="next" value="{{ next }}"></form>'

settings.configure(
    SECRET_KEY="for the tests alone",
    ALLOWED_HOSTS=["127.0.0.1"],
    ROOT_URLCONF=__name__,
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}},
    INSTALLED_APPS=["django.contrib.auth", "django.contrib.contenttypes", "django.contrib.sessions"],
    MIDDLEWARE=[
        "django.contrib.sessions.middleware.SessionMiddleware",
        "django.middleware.csrf.CsrfViewMiddleware",
        "django.contrib.auth.middleware.AuthenticationMiddleware",
    ],
    PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"],
    TEMPLATES=[
        {
            "BACKEND": "django.template.backends.django.DjangoTemplates",
            "OPTIONS": {
                "loaders": [("django.template.loaders.locmem.Loader", {"registration/login.html": LOGIN_PAGE})]
            },
        }
    ],
)
application = get_wsgi_application()


def routes() -> list:
    # Django's models can be imported only once it has been set up.
    from django.contrib.auth.decorators import login_required
    from django.contrib.auth.models import User
    from django.contrib.auth.views import LoginView
    from django.contrib.sessions.models import Session
    from django.core.management import call_command
    from django.http import JsonResponse
    from django.urls import path

    call_command("migrate", verbosity=0)
    User.objects.create_user("ada", password=sys.argv[2])
    orders = []

    def list_orders(request):
        orders.append({"id": len(orders) + 1, "title": f"Tea for {request.user}"})
        return JsonResponse({"orders": orders})

    return [
        path("accounts/login/", LoginView.as_view()),
        path("orders/", login_required(list_orders)),
        path("end-sessions/", lambda _: JsonResponse({"ended": Session.objects.all().delete()[0]})),
    ]


urlpatterns = routes()
make_server("127.0.0.1", int(sys.argv[1]), application).serve_forever()
