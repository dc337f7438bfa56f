from django.apps import AppConfig


class AccountsConfig(AppConfig):
    name = "apps.accounts"

    def ready(self) -> None:
        from allauth.mfa.admin import Authenticator
        from django.contrib import admin

        # Its page would show staff everyone's two-factor secret.
        admin.site.unregister(Authenticator)
