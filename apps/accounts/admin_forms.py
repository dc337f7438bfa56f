from typing import Any

from django import forms
from django.contrib.auth.password_validation import validate_password

from apps.accounts.models import Member, User


class UserForm(forms.ModelForm[User]):
    new_password = forms.CharField(
        required=False,
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        validators=[validate_password],
        help_text="Leave it empty to keep the password. A new user without one sets it "
        "through “Forgot your password?”.",
    )

    class Meta:
        model = User
        fields = ["email", "name", "new_password", "is_active", "is_staff"]
        help_texts = {"is_active": "Someone who is not active cannot log in, and their keys stop."}


class MemberForm(forms.ModelForm[Member]):
    email = forms.EmailField(widget=forms.EmailInput({"class": "vTextField"}))

    class Meta:
        model = Member
        fields = ["email", "role"]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.pk:
            self.initial["email"] = self.instance.email
            self.fields["email"].disabled = True
